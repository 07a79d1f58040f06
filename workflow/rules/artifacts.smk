# A rule for each stage: data, sigma, kernel, merge, score, test, embed, table and figure.
for stage in sweep.stages:

    rule:
        name:
            stage
        input:
            sweep.artifacts.inputs(stage, ancient),
        output:
            sweep.artifacts.output(stage),
        log:
            sweep.artifacts.log(stage),
        # With all their inputs there, the scheduler starts the largest kernels first.
        priority: {"data": 2, "sigma": 1}.get(stage, 0)
        localrule: sweep.artifacts.is_local(stage)
        conda:
            sweep.environment
        threads: sweep.artifacts.threads(stage)
        resources:
            mem_mb=sweep.artifacts.request(stage, "mem_mb"),
            runtime=sweep.artifacts.request(stage, "runtime"),
            gpu=sweep.artifacts.gpus(stage),
        params:
            worker=sweep.artifacts.worker(stage),
            grant=sweep.artifacts.grant,
        shell:
            "{params.worker} {log:q} make {output:q} {threads} {params.grant}"
