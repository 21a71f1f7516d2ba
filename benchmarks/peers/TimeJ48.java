// Time Weka's J48 on train.csv, score it on test.csv, and print the result as JSON.
// Usage: java -cp weka.jar TimeJ48.java REPEATS

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import weka.classifiers.Evaluation;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

public class TimeJ48 {
    static final int WARM_UPS = 3;

    public static void main(String[] arguments) throws Exception {
        // Loaded as one table, so that both parts number the levels alike.
        List<String> lines = new ArrayList<>(Files.readAllLines(Path.of("train.csv")));
        int rows = lines.size() - 1;
        Files.readAllLines(Path.of("test.csv")).stream().skip(1).forEach(lines::add);
        String text = String.join("\n", lines).replaceAll("(?m)(?<=,|^)(?=,)", "?") + "\n";
        CSVLoader loader = new CSVLoader();
        loader.setSource(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
        Instances both = loader.getDataSet();
        both.setClassIndex(both.numAttributes() - 1);
        Instances train = new Instances(both, 0, rows);

        List<Double> seconds = new ArrayList<>();
        J48 tree = null;
        for (int i = -WARM_UPS; i < Integer.parseInt(arguments[0]); i++) {
            long start = System.nanoTime();
            tree = new J48();
            tree.buildClassifier(train);
            if (i >= 0) seconds.add((System.nanoTime() - start) / 1e9);
        }
        Evaluation evaluation = new Evaluation(train);
        evaluation.evaluateModel(tree, new Instances(both, rows, both.numInstances() - rows));
        System.out.println("{\"seconds\": " + seconds + ", \"leaves\": " + (int) tree.measureNumLeaves()
                + ", \"score\": " + evaluation.pctCorrect() / 100 + "}");
    }
}
