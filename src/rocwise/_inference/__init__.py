"""From a study to `Estimates`: values and standard errors, for all segments and models at once."""
