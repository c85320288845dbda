"""The parts of `pacbounds shatter`: column selection, the rounding check and the reports."""
