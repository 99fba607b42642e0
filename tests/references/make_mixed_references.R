# Makes mixed.json: lme4's fits to patients.csv of the model that `fit_mixed` fits.
#
#   micromamba create -p ./renv -c conda-forge r-base r-lme4 r-jsonlite
#   ./renv/bin/Rscript tests/references/make_mixed_references.R

suppressPackageStartupMessages({
  library(lme4)
  library(jsonlite)
})
folder <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
patients <- read.csv(file.path(folder, "patients.csv"))
groups <- list(measured = paste0("x", 1:5), indicator = paste0("x", 6:14))

# A group of terms with one prior variance is a random effect whose design matrix is those terms. lme4 has no
# formula for that, so each group starts as a factor with a level for each term, and its matrix is replaced.
for (group in names(groups)) patients[[group]] <- rep_len(seq_along(groups[[group]]), nrow(patients))
with_terms <- function(model) {
  blocks <- model$reTrms$Ztlist
  for (group in names(groups)) {
    blocks[[paste("1 |", group)]] <- as(t(as.matrix(patients[groups[[group]]])), "CsparseMatrix")
  }
  model$reTrms$Zt <- do.call(rbind, blocks)
  model
}

fitted_values <- function(outcome, studies) {
  formula <- reformulate(c(studies, "(1 | measured)", "(1 | indicator)"), outcome)
  if (outcome == "continuous") {
    model <- with_terms(lFormula(formula, patients, REML = TRUE))
    deviance <- do.call(mkLmerDevfun, model)
    optimum <- optimizeLmer(deviance)
  } else {
    model <- with_terms(glFormula(formula, patients, binomial))
    deviance <- do.call(mkGlmerDevfun, model)
    optimizeGlmer(deviance)
    deviance <- updateGlmerDevfun(deviance, model$reTrms)
    optimum <- optimizeGlmer(deviance, stage = 2, optimizer = "bobyqa")
  }
  fit <- mkMerMod(environment(deviance), optimum, model$reTrms, model$fr)
  effects <- ranef(fit, condVar = FALSE)
  slopes <- c(effects$measured[[1]], effects$indicator[[1]])
  levels <- drop(getME(fit, "X") %*% fixef(fit))[!duplicated(patients$study)]
  list(slopes = slopes, levels = unname(levels + if (is.null(effects$study)) 0 else effects$study[[1]]))
}

both <- function(outcome) {
  list(shrunken = fitted_values(outcome, "(1 | study)"), free = fitted_values(outcome, "factor(study)"))
}
values <- list(
  versions = list(R = as.character(getRversion()), lme4 = format(packageVersion("lme4"))),
  binary = both("binary"),
  continuous = both("continuous")
)
write_json(values, file.path(folder, "mixed.json"), digits = I(8), auto_unbox = TRUE, pretty = TRUE)
