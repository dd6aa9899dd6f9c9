# Two models' risks on one test set, by glm, PropCIs and survey. The first case holds the rows.

source("common.R")
suppressMessages(library(survey))

set.seed(12)
n <- 150
user <- sample(30, n, replace = TRUE)
truth <- rnorm(n, -0.6, 1.3) + rnorm(30, 0, 0.6)[user]
rows <- data.frame(
  y = rbinom(n, 1, plogis(truth)),
  a = round(plogis(truth + rnorm(n, 0, 0.4)), 4),
  b = round(plogis(0.5 + truth + rnorm(n, 0, 1.3)), 4),
  w = round(runif(n, 0.5, 4), 1),
  user = user
)
THRESHOLD <- 0.3
TIGHT <- glm.control(epsilon = 1e-15, maxit = 100)

# A fit's variance uses the weights of its last step but one, so it is started again from its end.
settled <- function(fit) fit(coef(fit(NULL)))

plain_fits <- function(model) {
  x <- qlogis(rows[[model]])
  fit <- function(formula) glm(formula, binomial, cbind(rows, x), control = TIGHT)
  knots <- quantile(x, c(0.05, 0.35, 0.65, 0.95))
  curve <- fit(y ~ splines::ns(x, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]))
  predicted <- seq(min(rows[[model]]), max(rows[[model]]), length.out = 11)
  named_case(list(kind = "glm", model = model),
    calibration_intercept = coef(fit(y ~ offset(x)))[[1]],
    calibration_slope = coef(fit(y ~ x))[[2]],
    predicted = predicted,
    observed = predict(curve, data.frame(x = qlogis(predicted)), type = "response")
  )
}

# Of `n` rows, only the first test finds `only_a`, and only the second `only_b`.
paired <- function(counts) {
  only_a <- counts[1]; only_b <- counts[2]; n <- counts[3]; level <- counts[4]
  named_case(list(kind = "tango", only_a = only_a, only_b = only_b, n = n, conf_level = level),
    limits = as.numeric(PropCIs::scoreci.mp(only_b, only_a, n, level)$conf.int),
    p_value = mcnemar.test(matrix(c(1, only_a, only_b, 1), 2), correct = FALSE)$p.value
  )
}

# Each measure of the table's four shares.
MEASURES <- expression(
  sensitivity = tp / (tp + fn), specificity = tn / (tn + fp), npv = tn / (tn + fn),
  accuracy = tp + tn, youden_j = tp / (tp + fn) + tn / (tn + fp) - 1,
  balanced_accuracy = (tp / (tp + fn) + tn / (tn + fp)) / 2, f1 = 2 * tp / (2 * tp + fp + fn),
  mcc = (tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
  lr_pos = tp / (tp + fn) * (fp + tn) / fp, lr_neg = fn / (tp + fn) * (fp + tn) / tn,
  net_benefit = tp - fp * 0.3 / 0.7
)

surveyed <- function(design) {
  columns <- within(rows, {
    tp <- y * (a >= THRESHOLD); fp <- (1 - y) * (a >= THRESHOLD); fn <- y - tp; tn <- 1 - y - fp
    x <- qlogis(a)
    if (design == "cluster") w <- rep(1, n)
  })
  sample <- svydesign(if (design == "weights") ~1 else ~user, weights = ~w, data = columns)
  last <- function(found) c(tail(coef(found), 1), tail(as.numeric(SE(found)), 1))
  fit <- function(formula) settled(function(start) {
    do.call(svyglm, list(formula, sample, family = quasibinomial(), start = start, control = TIGHT))
  })
  table <- svymean(~ tp + fp + fn + tn, sample)
  named_case(list(kind = "survey", design = design),
    estimates = c(lapply(MEASURES, function(measure) last(svycontrast(table, measure))), list(
      ppv = last(svyratio(~tp, ~ I(tp + fp), sample)),
      brier = last(svymean(~ I((y - a)^2), sample)),
      log_loss = last(svymean(~ I(-dbinom(y, 1, a, log = TRUE)), sample)),
      oe_ratio = last(svyratio(~y, ~a, sample)),
      calibration_intercept = last(fit(y ~ offset(x))),
      calibration_slope = last(fit(y ~ x))
    )),
    differences = list(
      brier = last(svymean(~ I((y - a)^2 - (y - b)^2), sample)),
      sensitivity = last(svyratio(~ I(tp - y * (b >= THRESHOLD)), ~y, sample))
    )
  )
}

write_cases("risks", packages = c("PropCIs", "survey"), c(
  list(rows = as.list(rows)),
  each(c("a", "b"), plain_fits),
  each(list(c(8, 0, 20, 0.95), c(3, 9, 40, 0.95), c(1, 1, 5, 0.9), c(0, 6, 6, 0.95),
            c(70, 41, 900, 0.99)), paired),
  each(c("weights", "cluster", "both"), surveyed)
))
