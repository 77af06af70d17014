// Unpacks what picker.py packed, and draws the chosen fit.
document.addEventListener("drawn", () => {
  const { people, units } = JSON.parse(document.getElementById("people").textContent);
  const menu = document.getElementById("person");
  const unpack = (text) => Array.from(new Int16Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer));

  function draw(name, points) {
    const source = Bokeh.documents.map((plot) => plot.get_model_by_name(name)).find(Boolean);
    source.data = { x: points.map((point) => point[0]), y: points.map((point) => point[1]) };
  }

  function show() {
    const [, group, status, alpha, low, high, beta, total, profile, decisions, scale] = people[menu.selectedIndex];
    const cells = unpack(profile);
    draw("profile", cells.flatMap((v, i) => (i % 2 ? [[cells[i - 1] * units.alpha, -v * units.loglik]] : [])));
    const choices = unpack(decisions).map((v, i) => [i + 1, (v >> 1) * units.x * scale, v & 1]);
    draw("continued", choices.filter((choice) => choice[2]));
    draw("stopped", choices.filter((choice) => !choice[2]));
    document.getElementById("person-summary").textContent = [
      group && `Group ${group}.`,
      `α = ${alpha}` + (low === "–" ? "," : ` (95% interval ${low} to ${high}),`),
      `β = ${beta}, status ${status}, from ${total} decisions.`,
      choices.length < total ? `The first ${choices.length} are drawn.` : "",
    ].join(" ");
  }

  menu.append(...people.map((person) => new Option(person[0])));
  menu.addEventListener("change", show);
  show();
});
