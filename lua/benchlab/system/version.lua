-- The version of benchlab itself.

return "0.1.0"
