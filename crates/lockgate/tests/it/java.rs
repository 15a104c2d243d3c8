//! The real Maven and Gradle, on a project of two modules. Its libraries are Debian's, so nothing is downloaded.

use std::path::Path;
use std::process::Command;

use crate::support::{Shop, assert_has};

const LIBRARIES: &str = "/usr/share/maven-repo";
const LIMITS: &str = "shop/src/main/java/shop/Limits.java";

fn limits(body: &str) -> String {
    format!("package shop;\npublic class Limits {{\n{body}\n}}\n")
}

/// The build leaves `LiveTest` out, and no change reaches `YearTest`. Both fail.
fn shop(check: &str) -> Option<Shop> {
    if !Path::new(LIBRARIES).join("org/apache/maven/plugins/maven-surefire-plugin").exists() {
        lockgate_testkit::skip_for_want_of("Debian's libraries for Maven");
        return None;
    }
    let shop = Shop::new();
    // Java does not read `HOME`.
    shop.set_env("JAVA_TOOL_OPTIONS", &format!("-Duser.home={}", shop.scratch.join("home").display()));
    shop.put("lockgate.toml", &format!("[checks]\ntest = {{ run = '{check}', when = 'done', related = '3m' }}\n"));
    shop.put(".gitignore", "target\nbuild\n.gradle\n");
    shop.put(LIMITS, &limits("static int cap(int n) { return n; }"));
    for (module, class, claim) in
        [("shop", "TillTest", "Limits.cap(15) == 10"), ("shop", "LiveTest", "false"), ("bank", "YearTest", "false")]
    {
        let test = format!("@org.junit.Test public void holds() {{ org.junit.Assert.assertTrue({claim}); }}");
        let text = format!("package {module};\npublic class {class} {{\n{test}\n}}\n");
        shop.put(&format!("{module}/src/test/java/{module}/{class}.java"), &text);
    }
    // It is related, and has nothing to run.
    let base =
        "package bank;\npublic abstract class BaseTest { /* Limits.cap */ @org.junit.Test public void holds() {} }\n";
    shop.put("bank/src/test/java/bank/BaseTest.java", base);
    Some(shop)
}

fn only_what_the_change_reaches_is_run_and_then_proved(shop: &Shop) {
    shop.commit();
    let chat = shop.trusted();
    chat.prompt("Cap it");
    chat.write(LIMITS, &limits("static int cap(int n) { return n + 1; }"));
    let hold = chat.held("TillTest");
    assert!(!hold.contains("LiveTest") && !hold.contains("YearTest"), "{hold}");

    // The build has now made its folder in the home, which the copy cannot write to.
    chat.write(LIMITS, &limits("static int cap(int n) { return Math.min(n, 10); }"));
    assert_has(&shop.sh("lockgate prove").ok(), "1 of 1 function");
}

#[test]
fn maven() {
    let Some(shop) = shop("mvn -B --fail-at-end test").filter(|shop| shop.add("mvn")) else { return };
    let plugin = |name: &str, version: &str, settings: &str| {
        let id = format!("<artifactId>maven-{name}-plugin</artifactId><version>{version}</version>");
        format!("<plugin>{id}<configuration>{settings}</configuration></plugin>")
    };
    let plugins = [
        plugin("resources", "2.6", ""),
        plugin("compiler", "3.1", "<source>8</source><target>8</target>"),
        plugin("surefire", "2.12.4", "<forkCount>0</forkCount><excludes><exclude>**/Live*</exclude></excludes>"),
    ];
    let id = "<groupId>x</groupId><artifactId>all</artifactId><version>1</version>";
    let pom = |rest: String| format!("<project><modelVersion>4.0.0</modelVersion>{rest}</project>");
    let junit = "<dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>";
    let modules = "<packaging>pom</packaging><modules><module>shop</module><module>bank</module></modules>";
    let build = format!("<dependencies>{junit}</dependencies><build><plugins>{}</plugins></build>", plugins.concat());
    shop.put("pom.xml", &pom(format!("{id}{modules}{build}")));
    for module in ["shop", "bank"] {
        shop.put(&format!("{module}/pom.xml"), &pom(format!("<parent>{id}</parent><artifactId>{module}</artifactId>")));
    }
    shop.put(".mvn/maven.config", &format!("-o\n-Dmaven.repo.local={LIBRARIES}\n"));
    only_what_the_change_reaches_is_run_and_then_proved(&shop);

    let suite = "@org.junit.runner.RunWith(org.junit.runners.Suite.class) @org.junit.runners.Suite.SuiteClasses(TillTest.class)";
    shop.put("shop/src/test/java/shop/All.java", &format!("package shop;\n{suite}\npublic class All {{}}\n"));
    let only_it = "<includes><include>**/All.java</include></includes><excludes>";
    shop.put("pom.xml", &shop.read("pom.xml").replace("<excludes>", only_it));
    shop.sh("git add pom.xml shop/src/test && git commit -qm suite").ok();
    assert_has(&shop.sh("lockgate prove").ok(), "1 of 1 function");

    shop.put("lockgate.toml", "[checks]\ntest = 'mvn -B test'\n");
    shop.put("shop/pom.xml", &shop.read("shop/pom.xml").replace("</project>", "\n</project>"));
    shop.put(
        "bank/src/test/java/bank/All.java",
        &shop
            .read("shop/src/test/java/shop/TillTest.java")
            .replace("shop;", "bank;")
            .replace("TillTest", "All")
            .replace("Limits.cap(15)", "10"),
    );
    shop.commit();
    let elsewhere = "\n<build><testSourceDirectory>checks</testSourceDirectory></build></project>";
    shop.put("shop/pom.xml", &shop.read("shop/pom.xml").replace("\n</project>", elsewhere));
    assert_has(&shop.sh("rm -r shop/target; lockgate verify --base HEAD").exits(10), "runs 1 test fewer");
}

#[test]
fn gradle() {
    let Some(shop) = shop("gradle --continue test").filter(add_gradle) else { return };
    shop.put("../home/.gradle/gradle.properties", "org.gradle.daemon=false\nleftOut=**/Live*\n");
    shop.put("settings.gradle", "include 'shop', 'bank'\n");
    let build = format!(
        "apply plugin: 'java'\nrepositories {{ maven {{ url = 'file://{LIBRARIES}' }} }}\n\
         dependencies {{ testImplementation 'junit:junit:4.x' }}\ntest {{ exclude leftOut }}\n"
    );
    ["shop", "bank"].iter().for_each(|module| shop.put(&format!("{module}/build.gradle"), &build));
    only_what_the_change_reaches_is_run_and_then_proved(&shop);
}

/// Debian's is too old, so where there is none it comes from conda-forge.
fn add_gradle(shop: &Shop) -> bool {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runners/gradle");
    let own = folder.join("bin/gradle");
    if which::which("gradle").is_err() && !own.exists() {
        _ = Command::new("micromamba")
            .args(["create", "-qy", "-c", "conda-forge", "gradle", "-p"])
            .arg(folder)
            .output();
    }
    shop.add(if own.exists() { own.to_str().unwrap() } else { "gradle" })
}
