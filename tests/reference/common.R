# Recording R's answers, and writing them as JSON without losing a bit.

# Seventeen digits identify a double. JSON has no Inf or NaN, so those are written as text.
json_atoms <- function(x) {
  if (is.logical(x)) return(ifelse(is.na(x), "null", tolower(x)))
  if (!is.numeric(x)) return(ifelse(is.na(x), "null", encodeString(as.character(x), quote = '"')))
  text <- sprintf("%.17g", as.double(x))
  text[text == "-0"] <- "-0.0"
  text[is.na(x)] <- '"NaN"'
  text[is.infinite(x)] <- sprintf('"%s"', x[is.infinite(x)])
  text
}

# A vector of length 1 is a scalar, unless it is wrapped in I().
json <- function(x) {
  if (is.list(x)) {
    x <- Filter(Negate(is.null), x)
    if (!length(x)) return("{}")
    return(paste0("{", paste0('"', names(x), '":', sapply(x, json), collapse = ","), "}"))
  }
  if (length(x) == 1 && !inherits(x, "AsIs")) return(json_atoms(x))
  paste0("[", paste(json_atoms(x), collapse = ","), "]")
}

# One case a line, after the versions of R and of the packages that gave the answers.
write_cases <- function(name, cases, packages) {
  stopifnot(!anyDuplicated(names(cases)))
  versions <- lapply(setNames(nm = packages), function(p) as.character(packageVersion(p)))
  writeLines(c(
    sprintf('{"versions":%s,"cases":{', json(c(R = as.character(getRversion()), versions))),
    paste0('"', names(cases), '":', sapply(cases, json), collapse = ",\n"),
    "}}"
  ), paste0(name, ".json"))
  cat(name, length(cases), "\n")
}

# The value of an expression, and each distinct warning that it gave.
observe <- function(expression) {
  texts <- character()
  value <- withCallingHandlers(suppressMessages(expression), warning = function(w) {
    texts <<- c(texts, conditionMessage(w))
    invokeRestart("muffleWarning")
  })
  list(value = value, warnings = I(unique(texts)))
}

quietly <- function(expression) observe(expression)$value

# A list of one case, named after its inputs.
named_case <- function(inputs, ...) {
  words <- vapply(unlist(inputs), function(value) gsub(" ", "_", value), "")
  setNames(list(c(inputs, list(...))), paste(words, collapse = "-"))
}

# All the cases that `make` gives for the elements of `values`.
each <- function(values, make) do.call(c, unname(lapply(values, make)))

`%or%` <- function(value, default) if (is.null(value)) default else value
