report: "../report/workflow.rst"


if sweep.targets:

    rule report_pages:
        """The target of `snakemake --report`."""
        input:
            [sweep.report_page(sweep.targets[analysis]) for analysis in sweep.analyses],

    rule report_page:
        """Lay out one analysis's results for the report."""
        input:
            lambda wildcards: sweep.published(sweep.analysis_of(wildcards)),
        output:
            report(
                directory(sweep.report_page("{target,[^/]+}")),
                patterns=["{section,[^/]+}/{file}"],
                caption="../report/page.rst",
                category=sweep.analysis_of,
                subcategory="{section}",
                labels={"name": "{file}"},
            ),
        log:
            sweep.path("logs/report/{target}.log"),
        localrule: True
        conda:
            sweep.environment
        params:
            worker=lambda wildcards, output: sweep.publisher(sweep.analysis_of(wildcards))(
                wildcards, output
            ),
            captions=sweep.captions,
        shell:
            "{params.worker} {log:q} pages {output:q}"
