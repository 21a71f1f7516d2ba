// MLflow applies a saved view only while the address holds no filter or order, and then writes the view's
// own into it. So after Back or a reload the columns are gone. Take those keys out until the view is applied,
// then put them back, since the user may have changed them.
(() => {
  const keys = ["searchFilter", "orderByKey", "orderByAsc", "startTime", "lifecycleFilter",
                "modelVersionFilter", "datasetsFilter"];
  const query = () => new URLSearchParams(location.hash.split("?")[1]);
  let waiting;

  function keepView() {
    clearInterval(waiting);
    const wanted = location.hash, route = wanted.split("?")[0], bare = query();
    const view = bare.get("viewStateShareKey");
    if (!view || !keys.some((key) => bare.has(key))) return;
    keys.forEach((key) => bare.delete(key));
    history.replaceState(history.state, "", `${route}?${bare}`);
    waiting = setInterval(() => {
      const here = query().get("viewStateShareKey") === view;
      if (here && !query().has("orderByKey")) return;
      clearInterval(waiting);
      if (here && location.hash !== wanted) {
        history.replaceState(history.state, "", wanted);
        dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
      }
    }, 50);
  }

  addEventListener("popstate", (event) => event.isTrusted && keepView());
  keepView();
})();

// A new browser would open runs among the GenAI pages, and give a quarter of its width to the assistant.
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
