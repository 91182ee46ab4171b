-- The commands that read traces.

return {
  title = "Explain stutter",
}
