# Writes pooling.json. The prediction interval uses t on the number of studies less two.
set.seed(1)
case <- function(count, tau) {
  errors <- round(runif(count, 0.1, 0.5), 3)
  values <- round(rnorm(count, 1.5, sqrt(tau^2 + errors^2)), 3)
  fit <- metafor::rma(values, sei = errors, method = "REML", control = list(threshold = 1e-12, maxiter = 1000))
  reach <- qt(0.975, count - 2) * sqrt(fit$tau2 + fit$se^2)
  list(
    values = values, errors = errors,
    mean = fit$beta[1], error = fit$se, tau = sqrt(fit$tau2), low = fit$beta[1] - reach, high = fit$beta[1] + reach
  )
}
cases <- Map(case, c(3, 4, 8, 8, 20), c(0.8, 0.5, 0, 0.5, 0.2))
jsonlite::write_json(cases, "pooling.json", digits = 10, auto_unbox = TRUE)
