"""Programs that write the manual's generated pages, its picture and the public surface."""
