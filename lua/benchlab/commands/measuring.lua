-- The commands that measure code.

return {
  title = "Measure code",
}
