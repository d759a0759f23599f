//! Lets `splc run` drive the checkout. To need no library, it picks what it needs out of each line of JSON.

mod checkout;

use checkout::{Checkout, Notice, Refused, Shop, Task, World};

const TASKS: [(&str, Task); 13] = [
    ("Review basket", Task::Review),
    ("Redeem coupon", Task::Redeem),
    ("Add shipping", Task::AddShipping),
    ("Confirm", Task::Confirm),
    ("Enter card", Task::EnterCard),
    ("Charge", Task::Charge),
    ("Block card", Task::BlockCard),
    ("Ask for a transfer", Task::AskForTransfer),
    ("Send invoice", Task::SendInvoice),
    ("Pack", Task::Pack),
    ("Wrap", Task::Wrap),
    ("Send confirmation", Task::SendConfirmation),
    ("Ship", Task::Ship),
];

fn main() {
    let mut checkout = Checkout::new(Shop::default(), 0);
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let has = |text: &str| line.contains(&format!("\"{text}\""));
        if has("reset") {
            let [card, invoice, coupons, gift_wrap, premium] =
                ["Card", "Invoice", "Coupons", "GiftWrap", "Premium"].map(has);
            checkout = Checkout::new(Shop { card, invoice, coupons, gift_wrap, premium }, number(&line, "basket"));
            println!(r#"{{"ok": true}}"#);
        } else if let Some(&(_, task)) = TASKS.iter().find(|(name, _)| has(name)) {
            let world =
                World { has_coupon: has("the customer has a coupon"), bank_accepts: has("the bank accepts the card") };
            println!("{}", answer(checkout.perform(task, number(&line, "args"), &world)));
        } else {
            println!(r#"{{"error": "the shop has no such task"}}"#);
        }
    }
}

/// The number that is the value of a key, or that starts its list; otherwise 0.
fn number(line: &str, key: &str) -> u32 {
    let value = line.split_once(&format!("\"{key}\"")).map_or("", |(_, rest)| rest.trim_start_matches([':', ' ', '[']));
    value.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

fn answer(outcome: Result<Option<Notice>, Refused>) -> String {
    let (name, amount) = match outcome {
        Err(Refused) => return r#"{"refused": true}"#.into(),
        Ok(None) => return r#"{"ok": true}"#.into(),
        Ok(Some(Notice::Subtotal(amount))) => ("subtotal", Some(amount)),
        Ok(Some(Notice::Due(amount))) => ("due", Some(amount)),
        Ok(Some(Notice::Charged(amount))) => ("charged", Some(amount)),
        Ok(Some(Notice::Blocked)) => ("blocked", None),
        Ok(Some(Notice::Transfer(amount))) => ("transfer", Some(amount)),
        Ok(Some(Notice::Invoice(amount))) => ("invoice", Some(amount)),
        Ok(Some(Notice::Mail)) => ("mail", None),
    };
    format!(r#"{{"outputs": [{{"name": "{name}", "args": {:?}}}]}}"#, amount.as_slice())
}
