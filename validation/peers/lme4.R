# For each CSV file in a folder, a linear mixed model with a random intercept and drug effect for each study.
# Usage: Rscript lme4.R FOLDER. It writes FILE.fit: the coefficients of the columns whose names start with "effect".
invisible(loadNamespace("lme4"))
for (file in list.files(commandArgs(TRUE)[1], "\\.csv$", full.names = TRUE)) {
  patients <- read.csv(file)
  fixed <- setdiff(names(patients), c("outcome", "study"))
  model <- reformulate(c(fixed, "(1 + effect0 | study)"), "outcome")
  began <- sum(proc.time()[1:2])
  fit <- lme4::lmer(model, patients, control = lme4::lmerControl(calc.derivs = FALSE))
  table <- coef(summary(fit))
  cpu_seconds <- sum(proc.time()[1:2]) - began
  kept <- match(grep("^effect", fixed, value = TRUE), rownames(table)) # NA where an aliased column was dropped
  result <- data.frame(estimate = unname(table[kept, 1]), std_error = unname(table[kept, 2]), cpu_seconds)
  write.csv(result, paste0(file, ".fit"), row.names = FALSE)
}
