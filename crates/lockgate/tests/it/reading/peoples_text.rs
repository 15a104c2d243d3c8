//! What people wrote is still there after lockgate has edited the file.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Shop, assert_has};

#[test]
fn notes_in_review_md_outlast_the_next_review() {
    let (shop, file) = (Shop::new(), ".lifecycle/refunds/review.md");
    let chat = shop.built();
    let review = |number: u32| {
        chat.write("src/refund.py", &format!("x = {number}\n"));
        chat.agent("lockgate:reviewer", "Review refunds", &format!("Finding {number}.\nVERDICT: FAIL"));
        shop.read(file)
    };
    shop.put(file, &(review(1) + "\nMy note\n"));
    let second = review(2);
    assert!(second.ends_with("\nMy note\n") && !second.contains("Finding 1"), "{second}");
    shop.put(file, &second.replace("Finding 2.", "Finding 2. I disagree."));
    assert_has(&review(3), "Finding 3");
    assert_has(&shop.read(&format!("{file}.1")), "I disagree");
}

#[test]
fn a_rules_file_keeps_its_bytes_its_line_ends_and_its_mode() {
    let shop = Shop::new();
    let (file, saved) =
        (shop.scratch.join("data/core.md"), b"# Core\r\n\r\n## Learned\r\n\r\n- [ ] Caf\xe9 is in \x80\r\n");
    shop.put("../data/core.md", "");
    fs::write(&file, saved).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
    shop.sh("lockgate rules add 'Invoices carry the tax number'").ok();
    let edited = fs::read(&file).unwrap();
    assert!(edited.starts_with(saved) && edited.len() > saved.len() && edited.ends_with(b"\r\n"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    shop.sh("lockgate rules undo").ok();
    assert_eq!(fs::read(&file).unwrap(), saved);
}
