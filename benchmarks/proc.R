# Times one pROC call for speed.py: Rscript proc.R DATA.bin ROWS JOB REPLICATES
# Prints the seconds that it took, then its answer.
suppressMessages(library(pROC))
args <- commandArgs(TRUE)
n <- as.integer(args[2])
replicates <- as.integer(args[4])
data <- matrix(readBin(args[1], "double", 3 * n), n)
a <- roc(data[, 1], data[, 2], quiet = TRUE)
b <- roc(data[, 1], data[, 3], quiet = TRUE)
job <- switch(args[3],
  ci_auc = function() ci.auc(a, method = "bootstrap", boot.n = replicates)[c(1, 3)],
  roc_test = function() roc.test(a, b, method = "bootstrap", boot.n = replicates)$statistic,
  cutoffs = function() {
    limits <- ci.coords(a, 0.9, input = "specificity", ret = "sensitivity", boot.n = replicates)
    limits$sensitivity[c(1, 3)]
  }
)
best <- Inf
for (run in seq_len(if (n < 1000) 3 else 1)) {
  set.seed(1)
  best <- min(best, system.time(answer <- job())[["elapsed"]])
}
cat(sprintf("%.17g", c(best, answer)))
