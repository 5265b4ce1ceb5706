import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { RunList } from "./list.tsx";
import { RunPage } from "./run.tsx";

// Everything here is rendered as text nodes. Nothing sets innerHTML, so no reply can become markup.

const THEMES = ["auto", "light", "dark"];

function ThemeChoice() {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "auto");
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <label class="muted">
      Theme{" "}
      <select value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
        {THEMES.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

/** The address is "#/RUN/TAB/ITEM", with as many parts as are chosen. */
function useAddress(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  return hash.split("/").slice(1);
}

function App() {
  const [run, tab, item] = useAddress();
  return (
    <>
      <header class="bar">
        <a href="#/">Planbound</a>
        <ThemeChoice />
      </header>
      <main>{run ? <RunPage key={run} id={run} tab={tab} item={item ? Number(item) : undefined} /> : <RunList />}</main>
    </>
  );
}

render(<App />, document.body);
