# Snakemake applies this to every run, over any --profile, so it holds no cores and no resources.

# A result is named for its code, options and data. The other triggers could only rerun it needlessly.
rerun-triggers: [mtime]
max-checksum-file-size: 0

# The workflow locks its results folder itself, in a way that a killed run cannot leave behind.
nolock: true
rerun-incomplete: true

quiet: [reason] # it is always that the result does not exist yet
scheduler: greedy # the default starts a solver process each time a job ends
