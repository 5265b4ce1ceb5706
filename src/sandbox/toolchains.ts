import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { entriesOf, textOf } from "./paths.ts";
import { readMavenSettings, readSettings } from "./settings.ts";
import { hasManifest, type User } from "./user.ts";

/** A folder or file of the user's that also appears in the private home. */
export interface Loan {
  readonly from: string;
  /**
   * Without this, it is one read-only link. With it, commands can add to the folder: the relative paths that
   * match are links, and the other files, which the tool rewrites in place, are copies.
   */
  readonly linked?: RegExp;
}

/** What a toolchain needs in the sandbox. Keys are paths in the private home, which commands get as HOME. */
export interface Toolchain {
  /** Names on PATH, or paths. The installation that each belongs to is visible. */
  readonly programs?: readonly (string | undefined)[];
  readonly visible?: readonly (string | undefined)[];
  readonly loans?: Readonly<Record<string, Loan>>;
  /** Written before each command. One that is undefined is removed. */
  readonly files?: Readonly<Record<string, string | undefined>>;
  /** Variables that would lead a tool away from the private home. */
  readonly unset?: RegExp;
  readonly env?: Readonly<Record<string, string>>;
  readonly offlineEnv?: Readonly<Record<string, string>>;
}

const TOOLCHAINS: Record<string, (user: User, privateHome: string) => Toolchain> = {
  system: ({ env }) => ({
    programs: ["git", "make", "cc"],
    visible: [env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.CURL_CA_BUNDLE, env.GIT_SSL_CAINFO],
    unset: /^(?:XDG_\w+_HOME|XDG_RUNTIME_DIR|TMP|TEMP)$/,
  }),

  versionManagers: ({ env, home, config, data }) => ({
    programs: ["asdf", "mise"],
    visible: [env.ASDF_DIR],
    loans: {
      ".asdf": { from: env.ASDF_DATA_DIR || join(home, ".asdf") },
      ".local/share/mise": { from: env.MISE_DATA_DIR || join(data, "mise") },
    },
    files: {
      ".tool-versions": textOf(join(home, ".tool-versions")),
      ".config/mise/config.toml": readSettings(join(config, "mise/config.toml")),
    },
    // The user trusted the project at another path, and here its settings can do no more than its tests.
    env: { MISE_TRUSTED_CONFIG_PATHS: "/" },
  }),

  node({ env, home, config, cache, data }) {
    const pnpmHome = env.PNPM_HOME || join(data, "pnpm");
    return {
      programs: ["node", "npm", "pnpm", "yarn", "bun"],
      visible: [env.NODE_EXTRA_CA_CERTS, env.FNM_DIR || join(data, "fnm"), pnpmHome],
      loans: {
        ".nvm": { from: env.NVM_DIR || join(home, ".nvm") },
        ".volta": { from: env.VOLTA_HOME || join(home, ".volta") },
        ".cache/node/corepack": { from: env.COREPACK_HOME || join(cache, "node/corepack"), linked: /^v1\/.+\// },
        ".cache/ms-playwright": { from: join(cache, "ms-playwright"), linked: /^[^.]/ },
        ".local/share/pnpm/.tools": { from: join(pnpmHome, ".tools"), linked: /\// },
      },
      files: {
        ".npmrc": readSettings(env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc")),
        ".yarnrc": readSettings(join(home, ".yarnrc")),
        ".yarnrc.yml": readSettings(join(home, ".yarnrc.yml")),
        ".config/pnpm/rc": readSettings(join(config, "pnpm/rc")),
      },
      unset: /^(?:npm_config_(?:cache|userconfig|store_dir)|(?:PNPM|COREPACK)_HOME|YARN_(?:CACHE|GLOBAL)_FOLDER)$/i,
    };
  },

  python({ env, home, config, data, root }, privateHome) {
    const environments = [join(root, ".venv"), join(root, "venv"), env.VIRTUAL_ENV].filter(
      (folder): folder is string => folder !== undefined && existsSync(join(folder, "pyvenv.cfg")),
    );
    const userLib = join(env.PYTHONUSERBASE || join(home, ".local"), "lib");
    const userSites = entriesOf(userLib)
      .filter(({ name }) => name.startsWith("python"))
      .map(({ name }) => join(name, "site-packages"));
    const addSite = (site: string) => `import site; site.addsitedir(${JSON.stringify(join(userLib, site))})\n`;
    return {
      programs: ["python", "python3", "pytest", "pyenv", env.CONDA_EXE, ...environments.map((e) => `${e}/bin/python`)],
      visible: [
        ...environments,
        ...userSites.map((site) => join(userLib, site)),
        ...[env.CONDA_PREFIX, join(home, ".conda/envs"), join(data, "uv/tools")],
        ...[join(data, "pipx/venvs"), join(home, ".local/pipx/venvs"), env.PIP_CERT, env.REQUESTS_CA_BUNDLE],
      ],
      loans: {
        ".pyenv": { from: env.PYENV_ROOT || join(home, ".pyenv") },
        ".local/share/uv/python": { from: env.UV_PYTHON_INSTALL_DIR || join(data, "uv/python"), linked: /^[^.]/ },
      },
      files: {
        ...Object.fromEntries(userSites.map((site) => [`.local/lib/${site}/user-packages.pth`, addSite(site)])),
        ".config/pip/pip.conf": readSettings(env.PIP_CONFIG_FILE || join(config, "pip/pip.conf")),
        ".pip/pip.conf": readSettings(join(home, ".pip/pip.conf")),
        ".config/uv/uv.toml": readSettings(join(config, "uv/uv.toml")),
        ".condarc": readSettings(join(home, ".condarc")),
        // After "pip install", pyenv rewrites its shims, and fails the command if it cannot.
        ".pyenv-hooks/exec/keep-shims.bash": "pyenv-rehash() { :; }\nexport -f pyenv-rehash\n",
      },
      unset: /^(?:PYTHONUSERBASE|PIP_(?:CACHE_DIR|CONFIG_FILE)|UV_(?:CACHE|PYTHON_INSTALL)_DIR)$/,
      env: { PYENV_HOOK_PATH: join(privateHome, ".pyenv-hooks") },
    };
  },

  go({ env, home, config }, privateHome) {
    const file = env.GOENV || join(config, "go/env");
    const saved = textOf(file);
    const setting = (name: string) => env[name] || saved?.match(new RegExp(`^${name}=(.*)$`, "m"))?.[1];
    const goPath = setting("GOPATH")?.split(delimiter)[0] || join(home, "go");
    const downloads = join(setting("GOMODCACHE") || join(goPath, "pkg/mod"), "cache/download");
    return {
      programs: ["go"],
      visible: [env.GOROOT, downloads],
      files: { ".config/go/env": readSettings(file) },
      unset: /^GO(?:PATH|BIN|(?:MOD)?CACHE|TMPDIR)$/,
      // Go otherwise makes its module cache read-only, and the state folder could not be deleted.
      env: { GOENV: join(privateHome, ".config/go/env"), GOFLAGS: `${setting("GOFLAGS") ?? ""} -modcacherw`.trim() },
      // The user's downloads are laid out as a module proxy, and hold the private modules too.
      offlineEnv: { GOPROXY: pathToFileURL(downloads).href, GONOPROXY: "none" },
    };
  },

  rust({ env, home, cargo: cargoHome, root }) {
    const programs = ["cargo", "rustc", "rustdoc", "rustup", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver"];
    return {
      programs,
      visible: [env.CARGO_HTTP_CAINFO],
      loans: {
        ".rustup": { from: env.RUSTUP_HOME || join(home, ".rustup") },
        // Cargo finds these there even if they are not on PATH.
        ...Object.fromEntries(programs.map((name) => [`.cargo/bin/${name}`, { from: join(cargoHome, "bin", name) }])),
        ...(hasManifest(root, "Cargo.toml") && {
          ".cargo/registry/index": { from: join(cargoHome, "registry/index"), linked: /\/objects\/.+\// },
          ".cargo/registry/cache": { from: join(cargoHome, "registry/cache"), linked: /\.crate$/ },
          ".cargo/git/db": { from: join(cargoHome, "git/db"), linked: /\/objects\/.+\// },
        }),
      },
      files: {
        ".cargo/config.toml": readSettings(join(cargoHome, "config")) ?? readSettings(join(cargoHome, "config.toml")),
      },
      unset: /^CARGO_(?:HOME|(?:BUILD_)?TARGET_DIR)$/,
      offlineEnv: { CARGO_NET_OFFLINE: "true" },
    };
  },

  java: ({ env }) => ({ programs: ["java", "mvn", "gradle"], visible: [env.JAVA_HOME], unset: /^GRADLE_USER_HOME$/ }),

  maven({ home, accountHome, root }) {
    if (!hasManifest(root, "pom.xml")) return {};
    const javaHome = existsSync(join(home, ".m2")) ? home : accountHome;
    const m2 = join(javaHome, ".m2");
    const { settings, repository } = readMavenSettings(join(m2, "settings.xml"));
    return {
      loans: {
        ".m2/repository": {
          from: repository?.replace(/^\$\{(?:user\.home|env\.HOME)\}/, javaHome) || join(m2, "repository"),
          linked: /^(?!.*(?:SNAPSHOT|maven-metadata)).*\.(?:[jwae]ar|pom|zip|gz|exe|sha1)$/,
        },
        ".m2/wrapper/dists": { from: join(m2, "wrapper/dists"), linked: /\// },
      },
      files: { ".m2/settings.xml": settings, ".m2/toolchains.xml": textOf(join(m2, "toolchains.xml")) },
      unset: /^MAVEN_USER_HOME$/,
    };
  },
};

export const toolchainsOf = (user: User, privateHome: string): Toolchain[] =>
  Object.values(TOOLCHAINS).map((describe) => describe(user, privateHome));
