"""Ready reports. Each is a list of the rows that it counts, under a chart and a table of them."""
