# The analysis, in the order in which it runs. docs/architecture.md draws the graph.


include: "workflow/rules/common.smk"
include: "workflow/rules/intake.smk"
include: "workflow/rules/estimation.smk"
include: "workflow/rules/regimens.smk"
include: "workflow/rules/sensitivity.smk"
include: "workflow/rules/simulations.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/targets.smk"
