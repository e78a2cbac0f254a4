//! What surrounds the current pane, from top to bottom: the header, the tab bar, any banners, and the hints.

pub mod banners;
pub mod header;
pub mod hint_bar;
pub mod tab_bar;
