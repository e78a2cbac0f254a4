//! The roles in the manual.

use serde_json::json;

use crate::{
    admin::Lab,
    scenes::{self, AGENT, FIVE_CAUSES},
    support::{Outcome, titles},
};

#[test]
fn the_documented_roles_are_enough_and_the_smaller_one_is_needed() {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    scenes::upgrade(&lab, "Failed");
    let kubectl = |line: &str| Outcome::of(lab.tool("kubectl", &["-n", AGENT]).args(line.split(' ')));
    assert_eq!(lab.scan("admin", &["--as", "least", "-n", AGENT])["gaps"][0]["why"], "forbidden");
    for line in [
        "apply -f docs/rbac.yaml",
        "create rolebinding ktriage --role ktriage --user least",
        "create clusterrolebinding ktriage --clusterrole ktriage --user most",
    ] {
        assert_eq!(kubectl(line).code, 0, "{line}");
    }
    let (least, most) = (lab.scan("admin", &["--as", "least", "-n", AGENT]), lab.scan("admin", &["--as", "most"]));
    lab.undefine_all();
    assert_eq!((titles(&least), &least["gaps"]), (vec![FIVE_CAUSES[3]], &json!([])));
    assert_eq!((titles(&most).len(), &most["gaps"], &most["upgrade"]["state"]), (5, &json!([]), &json!("blocked")));
    assert_eq!(kubectl("auth can-i get secrets --as most").stdout, "no\n");
}
