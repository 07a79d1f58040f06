# A rule for each analysis, which gives its tables and figures their fixed names.
for analysis, target in sweep.targets.items():

    rule:
        name:
            target
        input:
            sweep.outputs(analysis, checkpoints, ancient),
        output:
            # Snakemake would otherwise remove them first, and a user's edits with them.
            [update(path) for path in sweep.published(analysis)],
        log:
            sweep.path(f"logs/publish/{target}.log"),
        localrule: True
        conda:
            sweep.environment
        params:
            worker=sweep.publisher(analysis),
        shell:
            "{params.worker} {log:q} publish"


if sweep.awaits_inputs:

    checkpoint inputs:
        """Jobs are named after their files' bytes, so planning waits for rules that make those."""
        input:
            lambda wildcards: sweep.files(sweep.analysis_of(wildcards)),
        output:
            touch(sweep.marker("{target}")),
        localrule: True
