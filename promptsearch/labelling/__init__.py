"""Gets labels from a person: in the terminal or in a sheet, here or on another machine."""
