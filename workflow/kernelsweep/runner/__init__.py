"""Jobs: naming them, running them, sizing them and publishing what they make."""
