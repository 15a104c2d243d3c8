//! Whether a project serves users over a network, so that the rules for services bear on it.

use std::collections::HashSet;
use std::path::Path;

use lockgate_system::files;

use crate::checklist;

pub const DOMAIN: &str = "service";
pub const STARTER: &str = include_str!("../starters/domains/service.md");

const MANIFESTS: &str = "package.json pyproject.toml requirements.txt Pipfile Cargo.toml go.mod Gemfile composer.json \
                         pom.xml build.gradle build.gradle.kts mix.exs";
const FRAMEWORKS: &str = "express fastify koa hono next nuxt @nestjs @remix-run @sveltejs django flask fastapi starlette \
                          axum actix-web rocket gin-gonic labstack gofiber go-chi rails sinatra laravel symfony \
                          spring-boot-starter-web ktor phoenix";
const PROGRAMS: &str = "manage.py Procfile migrations prisma";
/// Where a repository of several parts keeps its server.
const FOLDERS: [&str; 5] = ["", "server", "backend", "api", "web"];

pub fn is_service(root: &Path) -> bool {
    let names_a_framework = |manifest: String| {
        let is_framework = |word: &str| FRAMEWORKS.split(' ').any(|name| name.eq_ignore_ascii_case(word));
        manifest.split(|c: char| !c.is_alphanumeric() && !"-_@".contains(c)).any(is_framework)
    };
    FOLDERS.iter().map(|folder| root.join(folder)).any(|folder| {
        let mut manifests = MANIFESTS.split(' ').filter_map(|name| files::read(&folder.join(name)).ok()?);
        manifests.any(names_a_framework) || PROGRAMS.split(' ').any(|name| folder.join(name).exists())
    })
}

/// The ids of the starter's lines. A `core.md` that has them is read as if they stood in their domain.
pub fn starter_ids() -> HashSet<String> {
    checklist::items(STARTER).into_iter().map(|item| item.rule.id).collect()
}
