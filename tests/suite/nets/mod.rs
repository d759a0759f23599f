//! Nets: the paper's example, what can go wrong, and random nets against each product played out by itself.

mod cases;
mod corpus;
mod oracle;
mod random;
