//! The slices laid out in rows, each below all that it depends on.

use lockgate_core::parse::slices::{self, Slice};
use lockgate_core::text;

use super::Badge;
use super::prose::Prose;

pub const WIDTH: usize = 196;
pub const HEIGHT: usize = 46;
/// The space between two columns, and between two rows.
const GUTTER: usize = 22;
const GAP: usize = 34;
/// The most slices in a row.
const BREADTH: usize = 4;

pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each an SVG path, and whether the dependency is done.
    pub edges: Vec<(String, bool)>,
    pub width: usize,
    pub height: usize,
}

pub struct Node {
    pub x: usize,
    pub y: usize,
    pub label: String,
    /// Its whole name, and what it depends on.
    pub title: Prose,
    pub status: Badge,
}

impl Graph {
    pub fn of(all: &[Slice], status: impl Fn(&Slice) -> Badge) -> Self {
        let find = |name: &String| {
            slices::resolve(all, name).and_then(|it| all.iter().position(|slice| slice.path == it.path))
        };
        let needs: Vec<Vec<usize>> =
            all.iter().map(|slice| slice.depends_on.iter().filter_map(find).collect()).collect();
        let places = places(&needs);
        let corner = |at: usize| (places[at].1 * (WIDTH + GUTTER) + GUTTER, places[at].0 * (HEIGHT + GAP) + 2);
        let node = |(at, slice): (usize, &Slice)| {
            let name = Prose::from(slice.name.trim_start_matches("slice-"));
            let after = if slice.depends_on.is_empty() {
                String::new()
            } else {
                format!(", after {}", slice.depends_on.join(", "))
            };
            let (x, y) = corner(at);
            Node {
                x,
                y,
                label: text::line(name.text(), 26),
                title: format!("{}{after}", slice.name).into(),
                status: status(slice),
            }
        };
        let edge = |from: usize, to: usize| {
            let ((left, top), (x2, y2)) = (corner(from), corner(to));
            let (x1, y1, x2, last) = (left + WIDTH / 2, top + HEIGHT, x2 + WIDTH / 2, y2.saturating_sub(GAP));
            let bend = |y: usize, from: usize, to: usize| {
                format!("C{from} {} {to} {} {to} {} v6", y + GAP * 2 / 3, y + GAP / 6, y + GAP - 6)
            };
            // One that passes a row runs in a gutter, so that it is behind no slice.
            let gutter = if x2 < x1 { left - GUTTER / 2 } else { left + WIDTH + GUTTER / 2 };
            let way = match last == y1 {
                true => bend(y1, x1, x2),
                false => format!("{} V{last} {}", bend(y1, x1, gutter), bend(last, gutter, x2)),
            };
            (format!("M{x1} {y1} {way}"), all[from].done)
        };
        let edges = needs.iter().enumerate().flat_map(|(to, needs)| needs.iter().map(move |from| (*from, to)));
        let nodes: Vec<Node> = all.iter().enumerate().map(node).collect();
        Self {
            edges: edges.map(|(from, to)| edge(from, to)).collect(),
            width: nodes.iter().map(|node| node.x + WIDTH + GUTTER).max().unwrap_or(0),
            height: nodes.iter().map(|node| node.y + HEIGHT + 2).max().unwrap_or(0),
            nodes,
        }
    }
}

/// Each slice's row and column. A cycle is broken at the first slice that is left.
fn places(needs: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let (mut places, mut rows) = (vec![None::<(usize, usize)>; needs.len()], Vec::<usize>::new());
    while let Some(first) = places.iter().position(Option::is_none) {
        let is_free = |at: &usize| places[*at].is_none() && needs[*at].iter().all(|need| places[*need].is_some());
        let mut row: Vec<usize> = (first..needs.len()).filter(is_free).take(BREADTH).collect();
        if row.is_empty() {
            row.push(first);
        }
        // Under what they depend on, so that few edges cross.
        row.sort_by_key(|at| {
            let columns = needs[*at].iter().filter_map(|need| places[*need]).map(|(_, column)| column * 60);
            columns.sum::<usize>() / needs[*at].len().max(1)
        });
        row.iter().enumerate().for_each(|(column, at)| places[*at] = Some((rows.len(), column)));
        rows.push(row.len());
    }
    let breadth = rows.iter().copied().max().unwrap_or(0);
    places.into_iter().flatten().map(|(row, column)| (row, column + (breadth - rows[row]) / 2)).collect()
}

#[cfg(test)]
mod tests {
    use super::places;

    #[test]
    fn a_slice_stands_below_all_it_needs_and_a_cycle_ends() {
        assert_eq!(places(&[vec![], vec![0], vec![0, 1], vec![0]]), [(0, 0), (1, 0), (2, 0), (1, 1)]);
        assert_eq!(places(&[vec![], vec![2], vec![1], vec![3]]), [(0, 0), (1, 0), (2, 0), (3, 0)]);
        assert_eq!(places(&vec![vec![]; 5])[3..], [(0, 3), (1, 1)]);
    }
}
