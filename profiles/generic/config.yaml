# snakemake --profile profiles/generic --configfile my.yaml --cluster-generic-submit-cmd "COMMAND"
# Each rule asks for its own memory and time, from the size of the data, and for twice as much on each retry.

executor: cluster-generic
jobs: 100
retries: 2
latency-wait: 60

# COMMAND gets the job's script as its last argument. Give it on the command line, or uncomment one of these.
# SGE
# cluster-generic-submit-cmd: qsub -terse -cwd -V -pe smp {threads} -l mem_free={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
# PBS
# cluster-generic-submit-cmd: qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb,walltime=0:{resources.runtime}:0
# LSF
# cluster-generic-submit-cmd: bsub -n {threads} -M {resources.mem_mb}MB -W {resources.runtime}
#
# Without a status command, a job that the scheduler kills outright is waited for, not retried. It gets what
# COMMAND printed first, and prints running, success or failed.
# cluster-generic-status-cmd: my-status-script
# cluster-generic-cancel-cmd: qdel
