// The page in the diagram's panel. It shows the SVG as an image, in which nothing that a spec says can run.

/** What the extension sends to the page. */
export interface View {
  svg?: string;
  /** Why the picture is not up to date, if it is not. */
  note: string;
}

declare function acquireVsCodeApi(): { postMessage(message: string): void };

/** Runs in the page, so it can use nothing else of this module. */
function script(): void {
  const [note, picture] = [document.querySelector("p"), document.querySelector("img")];
  if (!note || !picture) {
    return;
  }
  picture.addEventListener("click", () => picture.classList.toggle("fitted"));
  window.addEventListener("message", ({ data }: MessageEvent<View>) => {
    note.textContent = data.note;
    picture.classList.toggle("outdated", data.note !== "");
    picture.hidden = !data.svg;
    picture.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(data.svg ?? "")}`;
  });
  acquireVsCodeApi().postMessage("ready");
}

export function page(nonce: string): string {
  const policy = `default-src 'none'; img-src data:; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<style nonce="${nonce}">
  p { min-height: 1.5em; }
  img { cursor: zoom-out; }
  .fitted { max-width: 100%; cursor: zoom-in; }
  .outdated { opacity: 0.5; }
</style>
<p role="status"></p>
<img class="fitted" alt="Diagram" hidden>
<script nonce="${nonce}">(${script})();</script>
</html>`;
}
