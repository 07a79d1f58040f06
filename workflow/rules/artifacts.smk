# A rule for each stage: data, sigma, kernel, merge, score, test, embed, table and figure.
for stage in sweep.stages:

    rule:
        name:
            stage
        input:
            sweep.inputs(stage, ancient),
        output:
            sweep.output(stage),
        log:
            sweep.log(stage),
        # With all their inputs there, the scheduler starts the largest kernels first.
        priority: {"data": 2, "sigma": 1}.get(stage, 0)
        group:
            sweep.group(stage)
        localrule: sweep.is_local(stage)
        conda:
            sweep.environment
        threads: sweep.threads(stage)
        resources:
            mem_mb=sweep.request(stage, "mem_mb"),
            runtime=sweep.request(stage, "runtime"),
        params:
            worker=sweep.worker(stage),
        shell:
            "{params.worker} {log:q} make {output:q} {threads}"
