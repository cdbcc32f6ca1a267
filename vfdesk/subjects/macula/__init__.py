"""The macular ganglion cell layers against cluster norms (Tong et al. 2022)."""
