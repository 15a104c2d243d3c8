//! What the scan reports, and how a project tunes it.
