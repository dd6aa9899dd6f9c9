# epiR's measures of a 2x2 table.

suppressMessages(library(epiR))
source("common.R")

MEASURES <- c(
  sensitivity = "se", specificity = "sp", ppv = "pv.pos", npv = "pv.neg", lr_pos = "lr.pos",
  lr_neg = "lr.neg", accuracy = "diag.ac", diagnostic_or = "diag.or", prevalence = "tp",
  apparent_prevalence = "ap"
)

# epiR subtracts nearly equal numbers in 1 - qbeta(), in 1 - specificity and in Wilson's lower
# limit. These are the same quantities without those subtractions.
without_cancellation <- function(tp, fp, fn, tn, method, level) {
  tail <- (1 - level) / 2
  z <- qnorm(tail, lower.tail = FALSE)
  proportion <- function(x, n) {
    outer <- 2 * x + z^2 + z * sqrt(z^2 + 4 * x * (n - x) / n)
    c(x / n, switch(method,
      exact = c(qbeta(tail, x, n - x + 1), qbeta(tail, x + 1, n - x, lower.tail = FALSE)),
      jeffreys = qbeta(c(tail, 1 - tail), x + 0.5, n - x + 0.5),
      wilson = c(2 * x^2 / (n * outer), outer / (2 * (n + z^2)))
    ))
  }
  ratio <- function(x, m, y, n) {
    x * n / (y * m) * exp(c(0, -z, z) * sqrt((m - x) / (x * m) + (n - y) / (y * n)))
  }
  total <- tp + fp + fn + tn
  list(
    sensitivity = proportion(tp, tp + fn), specificity = proportion(tn, tn + fp),
    ppv = proportion(tp, tp + fp), npv = proportion(tn, tn + fn),
    lr_pos = ratio(tp, tp + fn, fp, fp + tn), lr_neg = ratio(fn, tp + fn, tn, fp + tn),
    accuracy = proportion(tp + tn, total), prevalence = proportion(tp + fn, total),
    apparent_prevalence = proportion(tp + fp, total)
  )
}

table_case <- function(counts, method, level = 0.95) {
  detail <- quietly(epi.tests(counts, method = method, conf.level = level))$detail
  stable <- quietly(do.call(without_cancellation, c(as.list(counts), method, level)))
  mended <- character()
  expected <- lapply(setNames(nm = names(MEASURES)), function(name) {
    theirs <- as.numeric(detail[detail$statistic == MEASURES[[name]], c("est", "lower", "upper")])
    ours <- stable[[name]] %or% theirs
    off <- which(is.finite(theirs) & abs(theirs - ours) > 1e-14 * ours)
    stopifnot(abs(theirs - ours)[off] < 1e-6 * ours[off] + 1e-15)
    if (length(off)) mended <<- c(mended, name)
    replace(theirs, off, ours[off])
  })
  named_case(
    list(counts = counts, options = list(method = method, conf_level = level)),
    mended = I(mended), expected = expected
  )
}

# Each is tp, fp, fn, tn.
TABLES <- list(
  c(26, 14, 15, 58), c(670, 202, 74, 640), c(1, 1, 1, 1), c(3, 9, 12, 2), c(64, 32, 16, 128),
  # Empty cells, rows and columns.
  c(10, 0, 5, 20), c(10, 4, 0, 20), c(0, 4, 6, 20), c(10, 4, 6, 0), c(10, 0, 0, 20), c(0, 7, 3, 0),
  c(0, 0, 5, 20), c(5, 20, 0, 0), c(0, 5, 0, 20), c(5, 0, 20, 0),
  # Large counts, with limits near 0 and 1.
  c(1, 1, 9999, 9999), c(2, 3, 1e6, 2e6), c(0, 1, 3e6, 1e7), c(5e6, 3, 1, 1e8),
  c(123456789, 23456789, 3456789, 987654321), c(3e9, 5e9, 1e9, 7e9)
)

write_cases("diagnostic_tests", packages = "epiR", each(
  c("exact", "wilson", "jeffreys"),
  function(method) c(
    each(TABLES, function(counts) table_case(counts, method)),
    each(c(0.5, 0.9, 0.999), function(level) table_case(TABLES[[1]], method, level))
  )
))
