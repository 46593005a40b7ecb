for (const src of ["/img/heron.svg", "/img/otter.svg"]) {
  document.body.append(Object.assign(new Image(640, 400), { src }));
}
