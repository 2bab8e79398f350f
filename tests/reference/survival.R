# Writes survival.json. Usage: Rscript survival.R FOLDER, where FOLDER has pbc_liver.csv and paquid_competing.csv.
suppressMessages({
  library(survival)
  library(riskRegression)
})

exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)

# `unit` is the step to which times are rounded up for the fit with heavy ties.
reference <- function(table, terms, event, competing, unit, horizon, grid) {
  table$cause <- match(table$status, c(event, competing), nomatch = 0)
  table$status <- NULL
  table$tied <- ceiling(table$time / unit) * unit
  right <- paste(terms, collapse = " + ")
  model <- function(left) as.formula(paste(left, "~", right))
  tied <- coxph(model("Surv(tied, cause == 1)"), table, ties = "efron", control = exact, x = TRUE)
  plain <- coxph(model("Surv(time, cause == 1)"), table, ties = "efron", control = exact, x = TRUE)
  both <- CSC(model("Hist(time, cause)"), table, ties = "efron")
  risks <- list(predictRisk(plain, table, times = horizon), predictRisk(both, table, times = horizon, cause = 1))
  judged <- Score(
    risks, Hist(time, cause) ~ 1, table,
    times = horizon, cause = 1, metrics = c("auc", "brier"), null.model = FALSE, cens.model = "km"
  )
  incidence <- summary(survfit(Surv(time, factor(cause)) ~ 1, table), times = grid)$pstate[, 2]
  list(
    terms = terms, event = event, competing = competing, unit = unit, horizon = horizon, grid = grid,
    tied_coefficients = unname(coef(tied)),
    tied_errors = unname(sqrt(diag(vcov(tied)))),
    tied_harrell = concordance(tied)$concordance,
    coefficients = unname(coef(plain)),
    harrell = concordance(plain)$concordance,
    harrell_error = sqrt(concordance(plain)$var),
    uno = concordance(plain, timewt = "n/G2", ymax = horizon)$concordance,
    trend_tests = unname(cox.zph(tied, transform = "rank")$table[, "chisq"]),
    risks = predictRisk(both, table[1:20, ], times = grid, cause = 1),
    risks_without_competing = predictRisk(plain, table[1:20, ], times = grid),
    incidence = incidence,
    auc = judged$AUC$score$AUC,
    auc_error = judged$AUC$score$se,
    brier = judged$Brier$score$Brier
  )
}

read <- function(name) read.csv(file.path(commandArgs(TRUE)[1], paste0(name, ".csv")))
found <- list(
  pbc_liver = reference(
    read("pbc_liver"), c("age", "edema", "bili", "albumin"), "died", "transplant", 500, 2000, c(500, 1000, 2000, 3000)
  ),
  paquid_competing = reference(
    read("paquid_competing"), c("DSST", "MMSE"), "dementia", "died", 2, 8, c(2, 5, 8, 10)
  )
)
jsonlite::write_json(found, "survival.json", digits = 12, auto_unbox = TRUE)
