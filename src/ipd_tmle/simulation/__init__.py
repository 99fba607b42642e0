"""The synthetic example, the generator that it comes from, and the calibration on a user's own cohort."""
