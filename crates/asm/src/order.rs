//! An order in which to work out values that name one another.
//!
//! A layout that goes through its source in passes gets one link further along a chain of forward
//! references in each. In this order it takes the whole chain at once.

/// The numbers below `needs.len()`, each after those that it needs, unless they need it too.
pub fn dependency_order(needs: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; needs.len()]);
    let mut stack = Vec::new();
    for first in 0..needs.len() {
        if !std::mem::replace(&mut is_seen[first], true) {
            stack.push((first, needs[first].iter()));
        }
        while let Some((current, rest)) = stack.last_mut() {
            match rest.find(|&&next| !is_seen[next]) {
                Some(&next) => {
                    is_seen[next] = true;
                    stack.push((next, needs[next].iter()));
                }
                None => {
                    order.push(*current);
                    stack.pop();
                }
            }
        }
    }
    order
}
