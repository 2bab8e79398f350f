# Forward selection by cross-validated AUC with glm.fit. The table's columns are the label, the fold and the features.
arguments <- commandArgs(TRUE)
table <- as.matrix(read.table(arguments[1]))
y <- table[, 1]
folds <- table[, 2]
x <- table[, -(1:2)]

auc <- function(scores, is_case) {
  (mean(rank(scores)[is_case]) - (sum(is_case) + 1) / 2) / sum(!is_case)
}

score <- function(panel) {
  design <- cbind(1, x[, panel])
  mean(sapply(unique(folds), function(fold) {
    test <- folds == fold
    fit <- suppressWarnings(glm.fit(design[!test, ], y[!test], family = binomial()))
    auc(design[test, ] %*% fit$coefficients, y[test] == 1)
  }))
}

panel <- c()
for (step in seq_len(as.integer(arguments[2]))) {
  left <- setdiff(seq_len(ncol(x)), panel)
  panel <- c(panel, left[which.max(sapply(left, function(new) score(c(panel, new))))])
}
cat(panel)
