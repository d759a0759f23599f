//! The checkout of a web shop. It knows nothing of splc.

const SHIPPING: u32 = 5;
const MOST_TRIES: u32 = 3;

/// What this shop offers.
#[derive(Default)]
pub struct Shop {
    pub card: bool,
    pub invoice: bool,
    pub coupons: bool,
    pub gift_wrap: bool,
    pub premium: bool,
}

/// What the shop learns from outside.
#[derive(Default)]
pub struct World {
    pub has_coupon: bool,
    pub bank_accepts: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Review,
    Redeem,
    AddShipping,
    Confirm,
    EnterCard,
    Charge,
    BlockCard,
    AskForTransfer,
    SendInvoice,
    Pack,
    Wrap,
    SendConfirmation,
    Ship,
}

/// What the customer is shown or sent.
pub enum Notice {
    Subtotal(u32),
    Due(u32),
    Charged(u32),
    Blocked,
    Transfer(u32),
    Invoice(u32),
    Mail,
}

/// The task is not one that can be done now.
pub struct Refused;

pub struct Checkout {
    shop: Shop,
    total: u32,
    tries: u32,
    /// The tasks that can be done now.
    open: Vec<Task>,
    /// How many of the parcel and the confirmation are ready.
    ready: u32,
}

impl Checkout {
    pub fn new(shop: Shop, basket: u32) -> Self {
        Self { shop, total: basket, tries: 0, open: vec![Task::Review], ready: 0 }
    }

    /// `percent` is the worth of a coupon that is redeemed.
    pub fn perform(&mut self, task: Task, percent: u32, world: &World) -> Result<Option<Notice>, Refused> {
        if !self.open.contains(&task) {
            return Err(Refused);
        }
        match task {
            Task::Redeem => self.total -= self.total * percent / 100,
            Task::AddShipping => self.total += SHIPPING,
            Task::EnterCard => self.tries += 1,
            _ => {}
        }
        // Only in the warehouse do two tasks go on side by side. Elsewhere, those not chosen lapse.
        let is_beside = matches!(task, Task::Pack | Task::Wrap | Task::SendConfirmation);
        self.open.retain(|&other| is_beside && other != task);
        let next = self.after(task, world);
        self.open.extend(next);
        Ok(self.notice(task))
    }

    fn after(&mut self, task: Task, world: &World) -> Vec<Task> {
        match task {
            Task::Review if self.shop.coupons && world.has_coupon => vec![Task::Redeem],
            Task::Review | Task::Redeem if self.total < self.free_from() => vec![Task::AddShipping],
            Task::Review | Task::Redeem | Task::AddShipping => vec![Task::Confirm],
            Task::Confirm => self.ways_to_pay(),
            Task::EnterCard if world.bank_accepts => vec![Task::Charge],
            Task::EnterCard if self.tries < MOST_TRIES => vec![Task::EnterCard],
            Task::EnterCard => vec![Task::BlockCard],
            Task::BlockCard => vec![Task::AskForTransfer],
            Task::Charge | Task::AskForTransfer | Task::SendInvoice => vec![Task::Pack, Task::SendConfirmation],
            Task::Pack if self.shop.gift_wrap => vec![Task::Wrap],
            Task::Pack | Task::Wrap | Task::SendConfirmation => {
                self.ready += 1;
                if self.ready == 2 { vec![Task::Ship] } else { Vec::new() }
            }
            Task::Ship => Vec::new(),
        }
    }

    fn free_from(&self) -> u32 {
        if self.shop.premium { 30 } else { 50 }
    }

    fn ways_to_pay(&self) -> Vec<Task> {
        let offers = [(self.shop.card, Task::EnterCard), (self.shop.invoice, Task::SendInvoice)];
        offers.into_iter().filter_map(|(is_offered, task)| is_offered.then_some(task)).collect()
    }

    fn notice(&self, task: Task) -> Option<Notice> {
        match task {
            Task::Review => Some(Notice::Subtotal(self.total)),
            Task::Confirm => Some(Notice::Due(self.total)),
            Task::Charge => Some(Notice::Charged(self.total)),
            Task::BlockCard => Some(Notice::Blocked),
            Task::AskForTransfer => Some(Notice::Transfer(self.total)),
            Task::SendInvoice => Some(Notice::Invoice(self.total)),
            Task::SendConfirmation => Some(Notice::Mail),
            _ => None,
        }
    }
}
