//! T-wise sampling, against brute force and known optima.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use itertools::Itertools;
use splc::logic::{
    Assignment, Clauses, Cnf, Lit, SampleError, SampleRequest, Unobserved, Var, covered_interactions, sample,
    valid_interactions,
};

fn vars(count: usize) -> Vec<Var> {
    (0..count).map(Var::new).collect()
}

fn random_cnf(rng: &mut Rng, vars: u32) -> Cnf {
    let mut cnf = Cnf::with_vars(vars as usize);
    for _ in 0..rng.u32(..3 * vars) {
        let length = [1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5][rng.u32(..20) as usize];
        cnf.add_clause(&(0..length).map(|_| Var::from_u32(rng.u32(..vars)).is(rng.bool())).collect_vec());
    }
    cnf
}

fn is_valid(cnf: &Cnf, product: &Assignment) -> bool {
    cnf.clauses().all(|clause| clause.iter().any(|&lit| product.satisfies(lit)))
}

fn all_products(cnf: &Cnf) -> Vec<Assignment> {
    let all = (0..1u32 << cnf.vars()).map(|bits| Assignment::from_fn(cnf.vars(), |var| bits >> var.index() & 1 == 1));
    all.filter(|product| is_valid(cnf, product)).collect()
}

fn interactions(products: &[Assignment], over: &[Var], strength: usize) -> BTreeSet<Vec<Lit>> {
    let literals = |product: &Assignment| over.iter().map(|&var| var.is(product.is_on(var))).collect_vec();
    let distinct: BTreeSet<_> = products.iter().map(literals).collect();
    distinct.into_iter().flat_map(|literals| literals.into_iter().combinations(strength.min(over.len()))).collect()
}

#[test]
fn samples_cover_what_brute_force_finds() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.u32(1..10);
        let cnf = random_cnf(rng, count);
        let over = vars(cnf.vars()).into_iter().filter(|var| var.index() == 0 || rng.u32(..5) > 0).collect_vec();
        let (products, strength) = (all_products(&cnf), 1 + seed as usize % 3);
        let valid = interactions(&products, &over, strength);
        assert_eq!(valid_interactions(&cnf, &over, strength, &Unobserved), Ok(Some(valid.len() as u64)), "{seed}");
        let given = products.iter().filter(|_| seed % 2 == 0 && rng.u32(..products.len() as u32) < 2).cloned();
        let request = SampleRequest { given: given.collect(), seed, ..SampleRequest::new(over.clone(), strength) };
        let covered = interactions(&request.given, &over, strength).len() as u64;
        assert_eq!(covered_interactions(&request.given, &over, strength), covered, "{seed}");
        let found = sample(&cnf, &request, &Unobserved);
        if products.is_empty() {
            assert_eq!(found, Err(SampleError::Void), "{seed}");
            continue;
        }
        let found = found.unwrap();
        assert!(found.complete && found.products.starts_with(&request.given), "{seed}");
        assert!(found.products.iter().all(|product| is_valid(&cnf, product)), "{seed}");
        assert_eq!(interactions(&found.products, &over, strength), valid, "{seed}");
        assert_eq!(found.interactions, valid.len() as u64, "{seed}");
        assert!(found.lower_bound <= found.products.len(), "{seed}");
    }
}
