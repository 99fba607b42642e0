# snakemake --profile profiles/slurm --configfile my.yaml
# Each rule asks for its own memory and time, from the size of the data, and for twice as much on each retry.

executor: slurm
jobs: 100
retries: 2
latency-wait: 60

# Uncomment what your cluster requires.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
