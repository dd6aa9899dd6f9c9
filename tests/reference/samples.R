# The data of every case: labels, and two scores `a` and `b`.

# Larger samples are stored as recipes, which ../r_parity/support.py follows too. Every product
# stays below 2^53, so both languages compute the same numbers.
follow_recipe <- function(positives, negatives, span, shift, seed, gaps = 0) {
  rows <- positives + negatives
  stream <- numeric(3 * rows)
  for (i in seq_along(stream)) stream[i] <- seed <- (seed * 48271) %% 2147483647
  stream <- matrix(stream, nrow = rows)
  labels <- as.numeric(rank(stream[, 1]) <= positives)
  shared <- stream[, 2] %% span + shift * labels
  a <- shared / 10
  b <- (shared + stream[, 3] %% span) / 7
  if (gaps) {
    a[stream[, 2] %% gaps == 1] <- NA
    b[stream[, 3] %% gaps == 1] <- NA
    labels[stream[, 1] %% gaps == 1] <- NA
  }
  list(labels = labels, a = a, b = b)
}

recipe <- function(positives, negatives, span, shift, ...) {
  seed <- 1000 * positives + negatives + span
  list(recipe = list(
    positives = positives, negatives = negatives, span = span, shift = shift, seed = seed, ...
  ))
}

rows <- function(labels, a, b = rev(a), ...) list(labels = labels, a = a, b = b, ...)

classes <- function(controls, cases, ...) {
  rows(rep(c(0, 1), c(length(controls), length(cases))), c(controls, cases), ...)
}

small <- rows(
  c(0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 0),
  c(1, 4, 2, 6, 7, 3, 3, 9, -2, 6, 5),
  c(3, 2, 1, 8, 9, 5, 4, 4, 0, 11, 2)
)
rescaled <- function(change) rows(small$labels, change(small$a), change(small$b))
relabelled <- function(values, ...) rows(values[small$labels + 1], small$a, small$b, ...)
GRADES <- c("none", "slight", "clear", "gross")
DOSES <- c("5", "10", "20", "100")
grades <- function(names) names[c(1, 2, 1, 4, 4, 2, 2, 4, 1, 2, 1)]
five_each <- rep(c(0, 1), each = 5)

SAMPLES <- list(
  small = small,
  reversed = rescaled(function(x) -x),
  adjacent = rescaled(function(x) 1 + (x + 2) * 2^-52),
  adjacent_reversed = rescaled(function(x) -1 - (x + 2) * 2^-52),
  smallest_subnormals = rescaled(function(x) x * 2^-1074),
  subnormal = rescaled(function(x) x * 2^-1070),
  tiny = rescaled(function(x) x * 2^-1022),
  near_1e100 = rescaled(function(x) x * 2.3e99),
  huge = rescaled(function(x) x * 2^1019),
  largest = rescaled(function(x) .Machine$double.xmax - (11 - x) * 2^971),
  largest_reversed = rescaled(function(x) -1.7e308 + (11 - x) * 1e306),
  both_extremes = classes(c(-1.7e308, -1.6e308, 1.5e308, 0), c(1.7e308, 1.6e308, -1e308, 1.65e308)),
  huge_medians = classes(c(1.6e308, 1.7e308), c(1.5e308, 1.65e308)),
  signed_zeros = classes(c(-0, 0, -1, 1), c(0, -0, 2)),
  equal_medians = classes(c(1, 5, 9), c(0, 5, 6)),
  equal_even_medians = classes(c(1, 4, 6, 20), c(-3, 3, 7, 8)),
  constant = classes(c(2, 2, 2), c(2, 2, 2, 2)),
  binary = classes(c(0, 0, 0, 1, 0), c(1, 1, 0, 1)),
  two_each = classes(c(1, 3), c(2, 4), b = c(4, 1, 3, 2.5)),
  one_case = classes(c(1, 2, 4), 3),
  one_control = classes(2.5, c(1, 3, 4)),
  perfect = classes(1:4, 5:7, b = c(2, 1, 4, 3, 9, 8, 7)),
  one_perfect = classes(1:4, 5:7, b = c(2, 1, 8, 3, 9, 4, 7)),
  # Neither score is perfect, but both find 60% of the cases before any control.
  perfect_in_part = rows(
    c(1, 0, 1, 1, 0, 1, 1, 0, 1, 0, 0),
    c(5, 3, 5, 4, 2, 4, 3, 3, 5, 3, 3), c(3, 2, 3, 3, 1, 3, 3, 1, 1, 1, 2)
  ),
  two_cases = classes(c(1:6, 8, 9), c(7, 10), b = c(2, 9, 4, 7, 5, 1, 8, 3, 10, 6)),
  two_controls = classes(c(1, 4), c(2, 3, 5:10), b = c(2, 6, 4, 7, 5, 1, 8, 3, 10, 9)),
  paired = rows(five_each, c(1, 2, 3, 4, 7, 5, 6, 8, 9, 10), c(2, 9, 4, 7, 5, 1, 8, 3, 10, 6)),
  opposed = rows(small$labels, small$a, -small$b),
  three_best = rows(c(0, 1, 0, 1, 0, 1), 1:6),
  # Thresholds 11 and 12.5 tie at 4/3, but their rounded sums differ.
  lost_tie = classes(c(7, 10, 12, 6, 10, 6), c(5, 2, 3, 1, 12, 14, 12, 14, 3, 14, 8, 13)),
  booleans = relabelled(c(FALSE, TRUE)),
  one_and_two = relabelled(c(2, 1)),
  nine_and_ten = relabelled(c(9, 10)),
  text = relabelled(c("neg", "pos")),
  text_in_mixed_case = relabelled(c("apple", "Banana")),
  categories = relabelled(c("mild", "grave"), categories = c("mild", "grave")),
  named_grades = rows(small$labels, grades(GRADES), grades(rev(GRADES)), grades = GRADES),
  numbered_grades = rows(small$labels, grades(DOSES), grades(rev(DOSES)), grades = DOSES),
  three_levels = rows(
    c("b", "a", "c", "a", "b", "c", "b", "a", "a", "c", "b", "c"),
    c(4, 1, 9, 5, 6, 3, 2, 3, 2, 8, 7, 6), c(3, 2, 1, 6, 8, 9, 5, 1, 4, 7, 4, 5)
  ),
  missing_text = rows(c("x", NA, "y", "x", "y", "x", "y", "y"), c(1, 2, 3, 4, NA, 2, 6, 5)),
  # Once the missing rows are gone the two label vectors match, though the rows don't.
  matching_gaps = rows(
    five_each, c(NA, 2, 3, 4, 7, 5, 6, 8, 9, 10), c(2, 9, 4, NA, 5, 1, 8, 3, 10, 6)
  ),
  # These are `small`, after a row that gets dropped.
  missing_case_first = rows(c(1, small$labels), c(NA, small$a), c(NA, small$b)),
  missing_control_first = rows(c(0, small$labels), c(NA, small$a), c(NA, small$b)),
  third_level_first = rows(c(2, small$labels), c(1, small$a), c(1, small$b)),
  # Without the rows that `b` lacks, `a` would choose the other direction.
  gaps_turn_direction = rows(
    rep(c(0, 1), c(5, 6)), c(4, 5, 6, 7, 3, 1, 2, 5.5, 8, 9, 10),
    c(1, 2, 6, 3, 4, 5, 7, 3.5, NA, NA, NA)
  ),
  powers_of_two = recipe(16, 32, 20, 6),
  past_powers_of_two = recipe(17, 33, 1000, 300),
  sixty_four_rows = recipe(15, 49, 100000, 30000),
  ties = recipe(41, 72, 4, 1),
  lower_is_positive = recipe(30, 50, 40, -12),
  gaps = recipe(40, 60, 30, 9, gaps = 11),
  chance = recipe(100, 100, 1000000, 0),
  rare = recipe(12, 700, 100000, 50000),
  thousands = recipe(3000, 4000, 1000000, 150000),
  ten_thousand_controls = recipe(50, 10000, 100000000, 2000000),
  class_of_32768 = recipe(300, 32768, 500, 100),
  class_above_32768 = recipe(32769, 500, 1000000, 100000),
  class_of_65536 = recipe(65536, 256, 50, 9),
  class_above_65536 = recipe(40000, 70001, 100000, 2000)
)

LARGE <- c(
  "thousands", "ten_thousand_controls", "class_of_32768", "class_above_32768", "class_of_65536",
  "class_above_65536"
)
ORDINARY <- c(
  "small", "paired", "powers_of_two", "past_powers_of_two", "sixty_four_rows", "ties",
  "lower_is_positive", "gaps", "chance", "rare"
)

DATA <- lapply(SAMPLES, function(sample) {
  if (!is.null(sample$recipe)) return(do.call(follow_recipe, sample$recipe))
  if (!is.null(sample$categories)) sample$labels <- factor(sample$labels, sample$categories)
  if (!is.null(sample$grades)) {
    sample[c("a", "b")] <- lapply(sample[c("a", "b")], ordered, levels = sample$grades)
  }
  sample
})
