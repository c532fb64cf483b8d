//! What diagnostics look like, and their pages.
