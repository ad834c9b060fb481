"""Words and draws a report's contents as one HTML page."""
