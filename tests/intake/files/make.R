# Writes the files beside it, which Python's libraries cannot write. The patients are invented.
#   cd tests/intake/files && Rscript make.R
library(haven)

patients <- tibble::tibble(
  study = c("01", "01", "1", "1", "NA", "NA"),
  outcome = labelled_spss(c(1, 2, 9, 1, 2, 1), c(cured = 1, died = 2, refused = 9), na_values = 9),
  KM = c(TRUE, FALSE, TRUE, FALSE, TRUE, FALSE),
  age = c(34L, NA, 28L, 45L, 19L, 63L),
  site = factor(c("lung", "None", "lung", NA, "rétine", "lung")),
  start = as.Date("2010-01-01") + 0:5
)
saveRDS(patients, "patients.rds")
codebook <- data.frame(name = names(patients))
seed <- 1
save(seed, codebook, patients, file = "patients.RData")

patients$outcome <- labelled(c(1, 2, tagged_na("r"), 1, 2, 1), c(cured = 1, died = 2, refused = tagged_na("r")))
write_dta(patients, "patients.dta")

patients$outcome <- c("cured", "died", "", "cured", "died", "cured")
patients$site <- as.character(patients$site)
suppressWarnings(write_sas(patients, "patients.sas7bdat"))

# Columns of R's other classes, among objects that are not data.
ordinary <- data.frame(
  study = rep(c("A", "B"), each = 3),
  outcome = c(1, 0, 1, 1, 0, 1),
  KM = c(1L, 0L, 1L, 0L, 1L, 0L),
  age = c(34, 51, 28, 45, 19, 63)
)
classes <- ordinary
classes$scaled <- scale(classes$age, center = 40, scale = 10)
classes$sex <- labelled(c("F", "M", "M", "F", NA, "F"), c(Female = "F", Male = "M"))
classes$site <- addNA(factor(c("lung", NA, "bone", "lung", "lung", "bone")))
classes$start <- as.Date("2009-12-30") + c(0:4, NA)
classes$seen <- as.POSIXct("2010-01-01 00:30:00", tz = "Asia/Tokyo") + 3600 * 0:5
classes$hour <- hms::hms(minutes = c(0, 30, 90, 600, NA, 5))
classes$delay <- as.difftime(c(3, 10, NA, 7, 1, 2), units = "days")
classes$big <- bit64::as.integer64(c("9007199254740993", "-5", NA, "0", "12", "7"))
classes$digits <- as.character(c(1L, 2L, NA, 4L, 5L, 6L))
classes$month <- structure(2010 + 0:5 / 12, class = "yearmon")
classes$both <- cbind(1:6, 7:12)
classes$visits <- I(as.list(1:6))
saveRDS(classes, "classes.rds")

fit <- glm(outcome ~ age, binomial, ordinary)
helper <- compiler::cmpfun(function(x) x + 1)
borrowed <- base::mean
bytes <- as.raw(1:5)
project <- list(notes = "draft", tables = list(patients = ordinary))
save(fit, helper, borrowed, bytes, project, file = "workspace.rda")

write.table(transform(ordinary, note = c("said \"no\", left", rep("two words", 5))), "write_table.txt")
write.table(ordinary, "write_table.tab", sep = "\t")
