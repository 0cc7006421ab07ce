# Copy this file to the folder that you run Snakemake in, and keep the analyses that you need.
bactolens: bactolens # the binary, where every node finds it
out: results # each analysis gets a folder in here

analyses:
  traps:
    command: [traps, experiment/]
    jobs: 16
    threads: 4 # of each job; 1 by default
    mem_mb: 4000 # the default
    minutes: 120 # the default
  plates:
    command: [plates, photos/]
    jobs: 4
  signatures:
    command: [signatures, cubes/]
    jobs: 4
  study:
    command: [study, study.toml]
    jobs: 20
    threads: 8
    minutes: 600
