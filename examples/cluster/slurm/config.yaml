# A Snakemake profile. It needs the package snakemake-executor-plugin-slurm.
executor: slurm
jobs: 100
keep-going: true
rerun-incomplete: true
# Seconds that a file may take to show on another node.
latency-wait: 60
# Most sites need these:
# default-resources:
#   slurm_partition: compute
#   slurm_account: my-lab
