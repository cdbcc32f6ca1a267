"""Talking DICOM over the network: finding, retrieving, sending and receiving."""
