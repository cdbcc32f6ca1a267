"""Works out the Overview, structure over time, and the worklist."""
